"""Actions written as model-labelled key poses. The model is trained on them, and guided by them where it fails."""
