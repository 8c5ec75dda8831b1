"""Count status codes by hour in a web server's log: wcount run status_by_hour.py access.log*"""

import re
from collections import Counter
from datetime import UTC, datetime
from functools import lru_cache

# 192.0.2.7 - - [03/Mar/2026:14:05:59 +0100] "GET / HTTP/1.1" 200 512
ENTRY = re.compile(r'\[(\S+):\d\d ([-+]\d{4})\] "(?:[^"\\]|\\.)*" (\d{3}) ')


@lru_cache
def hour_of(minute, zone):
    time = datetime.strptime(minute + zone, "%d/%b/%Y:%H:%M%z")
    return time.astimezone(UTC).strftime("%Y-%m-%dT%H:00Z")


def mapper(path, line):
    if entry := ENTRY.search(line):
        minute, zone, status = entry.groups()
        yield hour_of(minute, zone), int(status)
    elif line.strip():
        yield "unreadable", 0


def reducer(hour, statuses):
    yield hour, dict(sorted(Counter(statuses).items()))
