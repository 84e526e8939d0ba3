FROM python:3.15-slim AS build
RUN python -m venv /opt/hebblab
COPY . /source
RUN /opt/hebblab/bin/pip install --no-cache-dir -c /source/constraints.txt /source

FROM python:3.15-slim
COPY --from=build /opt/hebblab /opt/hebblab
RUN useradd --create-home --uid 10001 hebblab \
    && install -d -o hebblab /home/hebblab/.cache /home/hebblab/plugins
ENV PATH=/opt/hebblab/bin:$PATH
USER hebblab
WORKDIR /home/hebblab
EXPOSE 8642
CMD ["hebblab", "api", "--host", "0.0.0.0"]
