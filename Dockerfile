# `make image` builds the static binary first, so nothing is pulled or compiled here.
# The binary carries its own CA roots and time zones.
FROM scratch
# buildx sets this for each platform. Docker's classic builder does not, so `make image` passes it.
ARG TARGETARCH
COPY bin/image/templet-linux-${TARGETARCH} /templet
# The kubelet can check runAsNonRoot only against a number. The Deployment names no user, because OpenShift assigns its own.
USER 65532:65532
EXPOSE 8080 8081
ENTRYPOINT ["/templet"]
CMD ["run"]
