from .audits import audit as audit
from .audits import draw_audit as draw_audit
from .audits import drawn_rows as drawn_rows
from .audits import read_audit as read_audit
from .audits import write_csv as write_csv
from .missing import missing_tags as missing_tags
from .reports import Report as Report
from .reports import report as report
