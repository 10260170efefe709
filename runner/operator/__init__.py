"""The operator's live page. `watcher` runs in the frame loop; `server` and the rest run in a process of their own."""
