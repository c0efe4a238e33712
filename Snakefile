include: "workflow/Snakefile"


rule study:
    default_target: True
    input:
        get_study_targets,
        get_analysis_targets,
