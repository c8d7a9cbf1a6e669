package charts

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"

	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

// ErrTooLarge means that a chart is past the limit. Trying again cannot help.
var ErrTooLarge error = fault(fmt.Sprintf("the packed chart is larger than the limit of %d MiB", maxChartBytes>>20))

// fault is an error in our own words, which are safe to show.
type fault string

func (f fault) Error() string { return string(f) }

func statusFault(code int) fault {
	return fault(strings.TrimSpace(fmt.Sprintf("the server answered %d %s", code, http.StatusText(code))))
}

// failed says which step of a pull went wrong, and why.
func failed(step string, err error) error {
	return fmt.Errorf("%s: %w", step, explain(err))
}

// explain never passes on a library's text, which holds ports, times, signed
// URLs and whatever the server sent.
func explain(err error) error {
	if known, ok := errors.AsType[fault](err); ok {
		return known
	}
	if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return statusFault(response.StatusCode)
	}
	switch {
	case errors.Is(err, context.Canceled):
		return context.Canceled
	case errors.Is(err, errdef.ErrNotFound):
		return statusFault(http.StatusNotFound)
	case errors.Is(err, auth.ErrBasicCredentialNotFound):
		return statusFault(http.StatusUnauthorized)
	// oras-go exports no error for this.
	case strings.HasSuffix(err.Error(), "missing username or password for basic auth"):
		return "the registry takes only a username and password: " + statusFault(http.StatusUnauthorized)
	}
	return explainNetwork(err)
}

func explainNetwork(err error) fault {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		if lookup.IsNotFound {
			return "no such host"
		}
		return "the host name could not be resolved"
	}
	if slow, ok := errors.AsType[net.Error](err); ok && slow.Timeout() || errors.Is(err, context.DeadlineExceeded) {
		return "timed out"
	}
	if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return explainCertificate(certificate.Err)
	}
	// Which of these a dropped connection gives is a matter of timing.
	for _, dropped := range []error{io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.EPIPE} {
		if errors.Is(err, dropped) {
			return "the server closed the connection"
		}
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return fault(errno.Error())
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return "the server speaks plain HTTP, and HTTPS was expected"
	}
	return "the server's answer could not be used"
}

func explainCertificate(err error) fault {
	switch err.(type) { //nolint:errorlint // crypto/tls does not wrap these.
	case x509.UnknownAuthorityError:
		return "the server's certificate is signed by an unknown authority"
	case x509.HostnameError:
		return "the server's certificate is for another host"
	}
	return "the server's certificate is expired or not valid"
}
