package serving

import (
	"strconv"
	"sync"
	"testing"

	"github.com/templet-io/templet/internal/object"
)

func TestSeveralTemplatesAreRememberedAtOnce(t *testing.T) {
	var remembered perTemplate[int]
	var passes sync.WaitGroup
	for i := range 8 {
		passes.Go(func() {
			template := object.Key{Name: strconv.Itoa(i)}
			for value := 1; value < 1000; value++ {
				remembered.set(template, value)
				got := remembered.get(template)
				remembered.forget(template)
				if left := remembered.get(template); got != value || left != 0 {
					t.Errorf("Template %s had %d and then %d, want %d and then nothing", template, got, left, value)
					return
				}
			}
		})
	}
	passes.Wait()
}
