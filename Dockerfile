# The build runs on the builder's own architecture and cross-compiles:
#   docker buildx build --platform linux/amd64,linux/arm64 .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath \
    -ldflags "-s -w -X github.com/templet-io/templet/internal/cli.version=$VERSION" -o /templet .

FROM scratch
# Charts are pulled over HTTPS.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /templet /templet
USER 65532:65532
EXPOSE 8080 8081
ENTRYPOINT ["/templet"]
CMD ["run"]
