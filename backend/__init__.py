"""The Kinetiq generator: model, server, training and command line."""

import os

# ONNX Runtime starts an uploader and stores a device identifier as it is imported, before any call can stop it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
