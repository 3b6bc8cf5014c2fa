# conda env create -f environment.yml && conda activate vidrec-lab
name: vidrec-lab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - anywidget>=0.9
  - av>=15
  - click>=8.2
  - filelock>=3.16
  - ipykernel>=6.29
  - ipywidgets>=8.1
  - jinja2>=3.1
  - joblib>=1.4
  - jupyterlab>=4.3
  - lazy-loader>=0.4
  - matplotlib-base>=3.10
  - networkx>=3.4
  - numba>=0.61
  - numpy>=2.1
  - pandas>=3.0
  - papermill>=2.6
  - platformdirs>=4.3
  - pot>=0.9.5
  - py-opencv>=4.10=*headless*
  - pyarrow>=18
  - pydantic>=2.10
  - scikit-learn>=1.6
  - scipy>=1.15
  - seaborn>=0.13
  - snowballstemmer>=2.2
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - pip
  - pip:
      # Sites change weekly, and conda-forge's yt-dlp lags behind.
      - yt-dlp[default,deno]>=2026.12.12
      - --editable .
