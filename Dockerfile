# This image has not been built in Docker. See docs/scaling.md.
FROM python:3.11-slim

# What the bot's own actions import, separated by spaces.
ARG PACKAGES=""
# hadolint ignore=DL3013,SC2086
RUN --mount=target=/source,rw \
    pip install --no-cache-dir -c /source/constraints.txt \
    "/source[kafka,mongodb,mysql,postgresql,rabbitmq,rasa-sdk,redis]" $PACKAGES

# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --create-home --uid 1000 bothost \
    && install -d -o bothost /bot /bot/.bothost /home/bothost/.cache
USER 1000
WORKDIR /bot

EXPOSE 5005
HEALTHCHECK --start-period=5m CMD ["python", "-c", \
    "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:5005/ready')"]
ENTRYPOINT ["bothost"]
CMD ["serve", "--host", "0.0.0.0"]
