from kinetiq_blender.pipeline import run
from kinetiq_blender.pipeline.settings import PipelineSettings
from kinetiq_blender.refine.settings import RefineSettings


def refine(clip, body=None, passes=None):
    """Through the pipeline, with the skeleton's passes alone."""
    return run.refine(clip, body, PipelineSettings(refine=passes or RefineSettings(), penetration=None))
