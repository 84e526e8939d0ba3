"""The folder broker."""

import select

from hebblab.broker.tickets import QUEUE, Tickets, celery_app


def test_one_ticket_waits_at_most_and_delivering_it_wakes_the_loop_again(tmp_path):
    tickets, received = Tickets(url := f"folder://{tmp_path}"), []
    (tmp_path / f"0-cut-short.{QUEUE}.draft").write_text("{")
    for _ in range(3):
        tickets.ring()
    with celery_app(url).connection_for_read() as connection:
        connection.default_channel.basic_consume(QUEUE, True, received.append, "tag")
        transport = connection.transport
        transport._hush()
        transport._drain()
        assert (len(received), tickets.problem) == (1, None)
        assert select.select([transport.bell], [], [], 0)[0]
