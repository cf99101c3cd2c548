"""The paper's four sensor data sets, from their official files."""
