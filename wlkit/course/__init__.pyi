from .diagrams import diagram as diagram
from .marking import Mark as Mark
from .marking import check as check
from .quizzes import quiz as quiz
from .synthetic_messages import help_desk as help_desk
