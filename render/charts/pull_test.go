package charts

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/templet-io/templet/internal/testing/charttest"
)

type startServer func(testing.TB, charttest.Auth) *charttest.Server

func onBothServers(t *testing.T, test func(*testing.T, startServer)) {
	t.Run("repository", func(t *testing.T) { test(t, charttest.NewRepository) })
	t.Run("registry", func(t *testing.T) { test(t, charttest.NewRegistry) })
}

// pack gives a chart named web, with padding that does not compress.
func pack(t *testing.T, version string, padding int) []byte {
	t.Helper()
	noise := make([]byte, padding)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	return charttest.Pack(t, map[string]string{"Chart.yaml": charttest.ChartYAML("web", version), "noise": string(noise)})
}

func publish(t *testing.T, server *charttest.Server, version string, padding int) (Source, []byte) {
	t.Helper()
	archive := pack(t, version, padding)
	server.Add(archive)
	return Source{URL: server.URL, Name: "web", Version: version}, archive
}

func web(url string) Source { return Source{URL: url, Name: "web", Version: "1.0.0"} }

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// serveIndex lists web 1.0.0 at a URL, and leaves other paths to rest.
func serveIndex(t *testing.T, location, digest string, rest http.HandlerFunc) *httptest.Server {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/index.yaml") {
			fmt.Fprintf(w, "entries: {web: [{version: 1.0.0, urls: [%q], digest: %q}]}", location, digest)
		} else {
			rest(w, r)
		}
	})
}

func mustPull(t *testing.T, source Source, credentials Credentials, want []byte) {
	t.Helper()
	if got, err := NewMemo(Options{}).Fetch(t.Context(), source, credentials); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("pulling %v gave %d bytes and %v, want %d bytes", source, len(got), err, len(want))
	}
}

// mustFail also checks that a second attempt fails in the same words, and that they hold no secret.
func mustFail(t *testing.T, source Source, credentials Credentials, want string) error {
	t.Helper()
	_, err := NewMemo(Options{}).Fetch(t.Context(), source, credentials)
	if err == nil || !strings.HasSuffix(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
		t.Fatalf("error = %v, want one that ends in %q", err, want)
	}
	if _, again := NewMemo(Options{}).Fetch(t.Context(), source, credentials); again == nil || again.Error() != err.Error() {
		t.Fatalf("the error changed from %q to %q", err, again)
	}
	return err
}

func TestPullFindsTheVersion(t *testing.T) {
	onBothServers(t, func(t *testing.T, start startServer) {
		server, archives := start(t, charttest.Auth{}), map[string][]byte{}
		for _, version := range []string{"1.0.0", "v2.0.0", "3.0.0-rc.1+build.5", "v4.0.0", "4.0.0"} {
			_, archives[version] = publish(t, server, version, 0)
		}
		for asked, published := range map[string]string{
			"1.0.0": "1.0.0", "v1.0.0": "1.0.0", "2.0.0": "v2.0.0", "v2.0.0": "v2.0.0",
			"3.0.0-rc.1+build.5": "3.0.0-rc.1+build.5", "4.0.0": "4.0.0", "v4.0.0": "v4.0.0",
		} {
			mustPull(t, Source{URL: server.URL, Name: "web", Version: asked}, Credentials{}, archives[published])
		}
		mustPull(t, web(server.URL+"/"), Credentials{}, archives["1.0.0"])
	})
}

func TestPullSaysWhatIsMissing(t *testing.T) {
	repository, registry := charttest.NewRepository(t, charttest.Auth{}), charttest.NewRegistry(t, charttest.Auth{})
	publish(t, repository, "2.0.0", 0)
	publish(t, registry, "2.0.0", 0)
	for source, want := range map[Source]string{
		web(repository.URL):                  "chart web 1.0.0 from " + repository.URL + ": reading index.yaml: it does not list this version of the chart",
		{repository.URL, "other", "2.0.0"}:   "it does not list this chart",
		web(repository.URL + "/elsewhere"):   "reading index.yaml: the server answered 404 Not Found",
		web(registry.URL):                    "reading the manifest: the server answered 404 Not Found",
		{registry.URL, "Web", "2.0.0"}:       "valid OCI repository name",
		web("ftp://me:s3cret@127.0.0.1"):     "a host and an optional path",
		web("http://me:s3cret%zz@127.0.0.1"): "a host and an optional path",
	} {
		_ = mustFail(t, source, Credentials{}, want)
	}
}

func TestPullResolvesChartURLs(t *testing.T) {
	archive := pack(t, "1.0.0", 0)
	for location, want := range map[string]string{
		"web.tgz":         "/stable/web.tgz?sig=1",
		"../all/web.tgz":  "/all/web.tgz?sig=1",
		"/web.tgz":        "/web.tgz?sig=1",
		"web.tgz?own=2":   "/stable/web.tgz?own=2",
		"web-1%2Bone.tgz": "/stable/web-1%2Bone.tgz?sig=1",
	} {
		server := serveIndex(t, location, fmt.Sprintf("sha256:%x", sha256.Sum256(archive)), func(w http.ResponseWriter, r *http.Request) {
			if r.RequestURI != want {
				t.Errorf("%s was requested as %s, want %s", location, r.RequestURI, want)
			}
			w.Header().Set("Content-Encoding", "gzip")
			_, _ = w.Write(archive)
		})
		mustPull(t, web(server.URL+"/stable?sig=1"), Credentials{}, archive)
	}
}

func TestPullChecksTheArchive(t *testing.T) {
	archive := pack(t, "1.0.0", 0)
	altered := serveIndex(t, "web.tgz", strings.Repeat("0", 64), func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive) })
	_ = mustFail(t, web(altered.URL), Credentials{}, "does not match its published digest")

	page := serveIndex(t, "web.tgz", "", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>Sign in</html>") })
	_ = mustFail(t, web(page.URL), Credentials{}, "something other than a packed chart")

	elsewhere := serveIndex(t, "ftp://127.0.0.1/web.tgz", "", http.NotFound)
	_ = mustFail(t, web(elsewhere.URL), Credentials{}, "http://, https:// or oci:// URL")

	registry := charttest.NewRegistry(t, charttest.Auth{})
	registry.Add(archive)
	corrupting := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/blobs/") {
			_, _ = w.Write(append(bytes.Clone(archive[:len(archive)-1]), 1))
		} else {
			registry.ServeHTTP(w, r)
		}
	})
	_ = mustFail(t, web(asRegistry(corrupting)), Credentials{}, "does not match its published digest")
}

func asRegistry(server *httptest.Server) string {
	return "oci://" + server.Listener.Addr().String() + "/charts"
}

func TestPullLimitsTheSize(t *testing.T) {
	onBothServers(t, func(t *testing.T, start startServer) {
		server := start(t, charttest.Auth{})
		source, archive := publish(t, server, "1.0.0", maxChartBytes-64<<10)
		mustPull(t, source, Credentials{}, archive)
		source, _ = publish(t, server, "2.0.0", maxChartBytes)
		if err := mustFail(t, source, Credentials{}, "limit of 20 MiB"); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%v is not ErrTooLarge", err)
		}
	})
}

func TestCredentialsStayWithTheirOrigin(t *testing.T) {
	archive := pack(t, "1.0.0", 0)
	credentials := Credentials{username: "me", password: "s3cret"}
	// It has the same host name as the repositories, and another port.
	mirror := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" || strings.Contains(r.Referer()+r.RequestURI, "s3cret") {
			t.Errorf("the mirror was sent a credential: %s %v", r.RequestURI, r.Header)
		}
		switch r.URL.Path {
		case "/hop":
			http.Redirect(w, r, "/web.tgz", http.StatusFound)
		case "/private":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			_, _ = w.Write(archive)
		}
	})
	redirect := http.RedirectHandler(mirror.URL+"/hop", http.StatusTemporaryRedirect).ServeHTTP

	t.Run("index entry", func(t *testing.T) {
		mustPull(t, web(serveIndex(t, mirror.URL+"/web.tgz", "", http.NotFound).URL+"?key=s3cret"), credentials, archive)
		_ = mustFail(t, web(serveIndex(t, mirror.URL+"/private", "", http.NotFound).URL), credentials, "where credentials do not follow")
	})
	t.Run("redirect", func(t *testing.T) {
		mustPull(t, web(serveIndex(t, "web.tgz", "", redirect).URL+"?key=s3cret"), credentials, archive)
	})
	t.Run("redirect within the origin", func(t *testing.T) {
		repository := charttest.NewRepository(t, charttest.Auth{Username: "me", Password: "s3cret"})
		repository.Add(archive)
		moved := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if path, isOld := strings.CutPrefix(r.URL.Path, "/old"); isOld {
				http.Redirect(w, r, path, http.StatusMovedPermanently)
			} else {
				repository.ServeHTTP(w, r)
			}
		})
		mustPull(t, web(moved.URL+"/old"), credentials, archive)
	})

	registry := charttest.NewRegistry(t, charttest.Auth{Username: "me", Password: "s3cret", Token: "issued"})
	registry.Add(archive)
	redirecting := func(t *testing.T, part string) Source {
		return web(asRegistry(serve(t, func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.URL.Path, part) {
				redirect(w, r)
			} else {
				registry.ServeHTTP(w, r)
			}
		})))
	}
	t.Run("blob redirect", func(t *testing.T) { mustPull(t, redirecting(t, "/blobs/"), credentials, archive) })
	t.Run("token redirect", func(t *testing.T) {
		_ = mustFail(t, redirecting(t, "/token"), Credentials{identityToken: "s3cret"}, "where credentials do not follow")
	})
}

func TestSameOrigin(t *testing.T) {
	base, _ := web("https://charts.example/stable").parseURL()
	for other, want := range map[string]bool{
		"https://CHARTS.example:443/x": true,
		"http://charts.example:443":    false,
		"https://charts.example:8443":  false,
		"https://cdn.charts.example":   false,
	} {
		if parsed, _ := web(other).parseURL(); sameOrigin(base, parsed) != want {
			t.Errorf("sameOrigin(%s, %s) = %t", base, other, !want)
		}
	}
}

func TestErrorsAreStableAndDiscreet(t *testing.T) {
	dropping := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	for want, handler := range map[string]http.HandlerFunc{
		"the server answered 403 Forbidden": func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprintf(w, `{"errors": [{"code": "DENIED", "message": "s3cret is wrong, request %d"}]}`, rand.Int())
		},
		"the server closed the connection": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, fmt.Sprintf("%s?signature=s3cret%d", dropping.URL, rand.Int()), http.StatusFound)
		},
		"too many redirects": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/again", http.StatusFound) },
		"the server's answer could not be used": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "http://%zz/s3cret")
			w.WriteHeader(http.StatusFound)
		},
	} {
		t.Run(want, func(t *testing.T) {
			host := serve(t, handler).Listener.Addr().String()
			_ = mustFail(t, web("http://me:s3cret@"+host+"?key=s3cret"), Credentials{}, want)
			_ = mustFail(t, web("oci://me:s3cret@"+host), Credentials{}, want)
		})
	}
	t.Run("dead", func(t *testing.T) {
		dead := serve(t, http.NotFound)
		dead.Close()
		_ = mustFail(t, web(dead.URL), Credentials{}, "connection refused")
		_ = mustFail(t, web(asRegistry(dead)), Credentials{}, "connection refused")
	})
}

func TestPullGivesUpOnASlowServer(t *testing.T) {
	impatient := newPuller(Options{})
	impatient.timeout = 50 * time.Millisecond
	silent := charttest.NewRegistry(t, charttest.Auth{})
	silent.Hang()
	stalling := serveIndex(t, "web.tgz", "", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, gzipMagic)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	for _, url := range []string{silent.URL, stalling.URL} {
		if _, err := impatient.pull(t.Context(), web(url), Credentials{}, newAttempt()); err == nil || !strings.HasSuffix(err.Error(), "timed out") {
			t.Errorf("error from %s = %v, want a timeout", url, err)
		}
	}
}

func TestPullOverTLS(t *testing.T) {
	onBothServers(t, func(t *testing.T, start startServer) {
		server := start(t, charttest.Auth{})
		source, archive := publish(t, server, "1.0.0", 0)
		secure := httptest.NewUnstartedServer(server)
		secure.Config.ErrorLog = log.New(io.Discard, "", 0)
		secure.StartTLS()
		defer secure.Close()
		source.URL = strings.NewReplacer("http:", "https:", server.Host, secure.Listener.Addr().String()).Replace(source.URL)
		_ = mustFail(t, source, Credentials{}, "signed by an unknown authority")

		trusting := newPuller(Options{})
		trusting.transport = secure.Client().Transport.(*http.Transport)
		if got, err := trusting.pull(t.Context(), source, Credentials{}, newAttempt()); !bytes.Equal(got, archive) {
			t.Errorf("the pull failed: %v", err)
		}
	})
}

func TestPlainHTTPRegistryMustBeListed(t *testing.T) {
	registry := charttest.NewRegistry(t, charttest.Auth{})
	_, archive := publish(t, registry, "1.0.0", 0)
	pull := func(options Options) ([]byte, error) {
		p := newPuller(options)
		p.transport = &http.Transport{DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, registry.Host)
		}}
		return p.pull(t.Context(), web("oci://registry.example:5000/charts"), Credentials{}, newAttempt())
	}
	if _, err := pull(Options{}); err == nil || !strings.Contains(err.Error(), "speaks plain HTTP") {
		t.Errorf("error = %v, want one about plain HTTP", err)
	}
	if got, err := pull(Options{PlainHTTPRegistries: []string{"registry.example:5000"}}); !bytes.Equal(got, archive) {
		t.Errorf("the pull failed: %v", err)
	}
}
