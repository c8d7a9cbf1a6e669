package charts

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

// ErrSchema is in every failure to fetch a document that a values schema refers to.
var ErrSchema = errors.New("the chart's values schema refers to")

func (d download) schema(ctx context.Context) ([]byte, error) {
	document, err := d.getSchema(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w %s: %w", ErrSchema, d.shownURL(), explain(err))
	}
	return document, nil
}

func (d download) getSchema(ctx context.Context) ([]byte, error) {
	response, err := d.get(ctx, d.base, http.Header{})
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	document, err := d.readBody(ctx, response.Body, response.ContentLength)
	if err == nil && !json.Valid(document) {
		// A sign-in page must not be cached as the schema.
		return nil, fault("the server sent something other than JSON")
	}
	return document, err
}
