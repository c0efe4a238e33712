__use_yte__: true
__definitions__:
  - from importlib.util import find_spec
# The progress display comes with the hdlss package. Without it, Snakemake lists each job.
?if find_spec("snakemake_logger_plugin_hdlss"):
  logger: hdlss
# Paths hold a key of the settings, the code and the inputs, so a reinstalled script need not
# cause a rerun.
rerun-triggers: software-env
# Jobs take a second or less, so scheduling them optimally costs more than it saves.
scheduler: greedy
# Redo what a killed run had started.
rerun-incomplete: true
# The workflow takes a lock of its own, which a killed run cannot leave behind.
nolock: true
# Let the other jobs finish when one fails.
keep-going: true
# In a checkout, jobs in a conda environment find the package through PYTHONPATH.
conda-not-block-search-path-envvars: true
