"""The Kinetiq generator: model, server, training and command line."""
