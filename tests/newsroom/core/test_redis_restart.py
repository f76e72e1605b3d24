from contextlib import suppress

from kombu import Connection
from redis import RedisError

from tests.support.servers import Redis


def test_a_message_that_is_finished_while_redis_is_down_frees_its_workers_place(settings):
    options = settings.CELERY_BROKER_TRANSPORT_OPTIONS
    with Redis() as server, Connection(server.url, transport_options=options) as connection:
        queue = connection.SimpleQueue("work")
        queue.consumer.qos(prefetch_count=1)
        queue.put("look")
        message = queue.get(timeout=60)
        assert not queue.channel.qos.can_consume()
        server.stop()
        with suppress(RedisError):
            message.ack()
        server.start()
        assert queue.channel.qos.can_consume()
