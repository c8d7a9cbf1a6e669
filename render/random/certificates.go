package random

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"slices"
	"strings"
	"time"
)

func quickKey() string { return library()["genPrivateKey"].(func(string) string)("ecdsa") }

// withQuickKey spares a stand-in the search for RSA's primes.
func withQuickKey(c call) (Value, error) {
	return call{name: c.name + "WithKey", args: append(slices.Clone(c.args), quickKey())}.draw()
}

// onlyBlock returns nil unless the text is one PEM block and nothing else.
func onlyBlock(text string) *pem.Block {
	block, _ := pem.Decode([]byte(text))
	if block == nil || len(block.Headers) > 0 || strings.TrimSpace(string(pem.EncodeToMemory(block))) != strings.TrimSpace(text) {
		return nil
	}
	return block
}

var keyTypes = map[string]string{"": "RSA PRIVATE KEY", "rsa": "RSA PRIVATE KEY", "dsa": "DSA PRIVATE KEY", "ecdsa": "EC PRIVATE KEY", "ed25519": "PRIVATE KEY"}

func isKeyOfType(c call, value Value, _ time.Time) bool {
	block := onlyBlock(value.Text)
	return block != nil && block.Type == keyTypes[c.args[0].(string)]
}

func parseCertificate(text string) *x509.Certificate {
	block := onlyBlock(text)
	if block == nil || block.Type != "CERTIFICATE" {
		return nil
	}
	// It is nil beside an error.
	certificate, _ := x509.ParseCertificate(block.Bytes)
	return certificate
}

// isWorn reports whether a certificate is in the last third of its life.
func isWorn(certificate *x509.Certificate, now time.Time) bool {
	life := certificate.NotAfter.Sub(certificate.NotBefore)
	return now.After(certificate.NotAfter.Add(-life / 3))
}

// request is the arguments of a function that makes a certificate.
type request struct {
	name       string
	ips, hosts []any
	days       int
	isCA       bool
	// signer and key are empty unless the function takes them.
	signer Value
	key    string
}

// requestOf reads (NAME, [IPS, HOSTS,] DAYS, [CA,] [KEY]).
func requestOf(c call) request {
	r, rest := request{name: c.args[0].(string), isCA: strings.HasPrefix(c.name, "genCA")}, c.args[1:]
	if !r.isCA {
		r.ips, r.hosts, rest = rest[0].([]any), rest[1].([]any), rest[2:]
	}
	for _, arg := range rest {
		switch arg := arg.(type) {
		case int:
			r.days = arg
		case Value:
			r.signer = arg
		case string:
			r.key = arg
		}
	}
	return r
}

// isCertificateFor goes by the certificate itself, so that it also judges one that was found in a live object.
func isCertificateFor(c call, value Value, now time.Time) bool {
	r, certificate := requestOf(c), parseCertificate(value.Text)
	if certificate == nil || isWorn(certificate, now) || !r.describes(certificate) || !value.hasItsKey(r.key) {
		return false
	}
	signer := certificate
	if r.signer.Text != "" {
		signer = parseCertificate(r.signer.Text)
	}
	return signer != nil && signer.CheckSignature(certificate.SignatureAlgorithm, certificate.RawTBSCertificate, certificate.Signature) == nil
}

func (r request) describes(certificate *x509.Certificate) bool {
	sameIPs := slices.EqualFunc(certificate.IPAddresses, r.ips, func(has net.IP, wanted any) bool {
		text, _ := wanted.(string)
		return has.Equal(net.ParseIP(text))
	})
	sameHosts := slices.EqualFunc(certificate.DNSNames, r.hosts, func(has string, wanted any) bool { return wanted == has })
	sameSubject := certificate.Subject.CommonName == r.name && certificate.IsCA == r.isCA
	// Sprig reads the clock once for each end.
	lifeDiffers := (certificate.NotAfter.Sub(certificate.NotBefore) - time.Duration(r.days)*24*time.Hour).Abs() > time.Minute
	return sameIPs && sameHosts && sameSubject && !lifeDiffers
}

// hasItsKey reports whether a certificate belongs to its own key, and to the given one if there is any.
func (v Value) hasItsKey(given string) bool {
	belongsTo := func(key string) bool {
		_, err := tls.X509KeyPair([]byte(v.Text), []byte(key))
		return err == nil
	}
	if given != "" && !belongsTo(given) {
		return false
	}
	block := onlyBlock(v.Key)
	return block != nil && harmless.MatchString(strings.ReplaceAll(block.Type, " ", "")) && (v.KeyLost || belongsTo(v.Key))
}
