"""The callback that the stored manifests name as their alert channel."""

received = []


def receive(alert):
    received.append(alert)
