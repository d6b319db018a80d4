from .diagrams import diagram as diagram
from .made_messages import help_desk as help_desk
from .marking import Mark as Mark
from .marking import check as check
from .quizzes import quiz as quiz
