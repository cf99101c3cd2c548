"""Work that pages ask for, and the queue in which visitors take turns.

A page calls `page_training` or `slots`, which put `work_items` in the `fair_queue` and hold a `ticket` for each.
`turn_order` says which goes next, and `worker_pool` hands it to a process that runs `worker_loop`.
"""
