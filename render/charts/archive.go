package charts

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"io"
	"strings"
)

const (
	maxChartBytes = 20 << 20
	// smallChartBytes is enough for nearly every chart.
	smallChartBytes = 1 << 20
	gzipMagic       = "\x1f\x8b"
)

// readBody reads an answer whose size may be unknown: -1.
func (d download) readBody(ctx context.Context, body io.Reader, size int64) ([]byte, error) {
	if size > maxChartBytes {
		return nil, ErrTooLarge
	}
	data, err := io.ReadAll(io.LimitReader(body, smallChartBytes+1))
	if err == nil && len(data) > smallChartBytes {
		if err = d.admitLarge(ctx); err == nil {
			data, err = io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(data), body), maxChartBytes+1))
		}
	}
	if err == nil && len(data) > maxChartBytes {
		return nil, ErrTooLarge
	}
	return data, err
}

// readArchive reads a chart whose digest may be unknown: "".
func (d download) readArchive(ctx context.Context, body io.Reader, size int64, digest string) ([]byte, error) {
	archive, err := d.readBody(ctx, body, size)
	switch {
	case err != nil:
		return nil, err
	case !bytes.HasPrefix(archive, []byte(gzipMagic)):
		// A sign-in page must not be cached as the chart.
		return nil, fault("the server sent something other than a packed chart")
	case digest != "" && !hasDigest(archive, digest):
		return nil, fault("the archive does not match its published digest")
	}
	return archive, nil
}

func hasDigest(archive []byte, digest string) bool {
	hash := sha256.New()
	wanted, isSHA512 := strings.CutPrefix(strings.TrimPrefix(digest, "sha256:"), "sha512:")
	if isSHA512 {
		hash = sha512.New()
	}
	hash.Write(archive)
	return strings.EqualFold(hex.EncodeToString(hash.Sum(nil)), wanted)
}
