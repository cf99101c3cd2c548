"""What the pages share, by job: access, background work, controls, the lesson, page data, panels and saving."""
