"""Following faces through a video with as little work as will do."""
