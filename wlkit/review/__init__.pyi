from .calibration import audit as audit
from .missing import missing_tags as missing_tags
from .reports import Report as Report
from .reports import report as report
from .sheets import draw_audit as draw_audit
from .sheets import drawn_rows as drawn_rows
from .sheets import read_audit as read_audit
from .sheets import write_csv as write_csv
