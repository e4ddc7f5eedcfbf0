"""MQTT and Home Assistant; needs the `mqtt` extra."""
