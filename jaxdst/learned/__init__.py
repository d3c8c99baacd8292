"""Trained models behind the tracker interface: model files, batches and live turns."""
