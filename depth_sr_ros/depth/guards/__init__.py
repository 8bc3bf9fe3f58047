"""The rules that a "sensor" result obeys whatever its network made of the frame."""
