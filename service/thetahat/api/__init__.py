"""The HTTP service. `app.create_app` assembles it, and `jobs.JobRoute` is the path of every computation."""
