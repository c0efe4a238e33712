# The libraries of pyproject.toml from conda-forge. tests/test_packaging.py checks that they agree.
name: hdlss
channels:
  - conda-forge
dependencies:
  - python=3.14
  - beautifulsoup4>=4.15
  - jinja2>=3.1
  - joblib>=1.6
  - jsonschema>=4.26
  - markupsafe>=3.0
  - matplotlib-base>=3.11
  - numpy>=2.5
  - pandas>=3.0
  - pyyaml>=6.0.3
  - rdata>=1.1
  - requests>=2.34
  - scikit-learn>=1.9
  - scipy>=1.18
  - seaborn-base>=0.13.2
  - threadpoolctl>=3.7
  - tqdm>=4.70
  - urllib3>=2.8
  - pip
  - pip: # conda-forge lacks these, or their current versions for this Python
      - anndata>=0.13
      - cvxpy>=1.9
      - numba>=0.68
      - pyarrow>=25
      - python-calamine>=0.12
      - snakemake-interface-logger-plugins>=2.0
      - snakemake[reports]>=9.27,<10
