"""From bytes to tables, images and archives. Nothing here knows of targets, nuisances or modes."""
