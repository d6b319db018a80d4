# From this folder:  conda env create -f environment.yml && conda activate wlkit
# It has what the lessons need. pyproject.toml has the oldest version that works of each.
name: wlkit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - anywidget
  - certifi
  - cloudpickle
  - contourpy
  - filelock
  - ipykernel
  - ipywidgets
  - jinja2
  - joblib
  - jupyterlab>=4
  - lazy-loader
  - matplotlib-base
  - nbclient
  - numpy
  - openpyxl
  - packaging
  - pandas>=2.2
  - pillow
  - platformdirs
  - psutil
  - pyarrow
  - pytorch>=2.6
  - rdata
  - safetensors
  - scikit-learn>=1.6
  - scikit-posthocs>=0.11
  - scipy
  - seaborn-base
  - tabulate
  - timm
  - torchvision
  - tqdm
  - pip
  - pip:
      - -e .  # wlkit itself, and a newer chardet than conda-forge has
