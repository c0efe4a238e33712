# Settings on top of the workflow's defaults. After a change: hdlss rerun <this folder>
run:
- analysis
study_report: false
experiments:
  analysis:
    data:
      matrix: ../counts.csv
      samples: ../sheet.csv
      label: state
      group: patient
    scale: auto
    folder: .
    methods:
      dwd: {}
    repeats: 3
