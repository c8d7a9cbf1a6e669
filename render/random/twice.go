package random

import "time"

// Twice is Unrecorded, and renders again with other values and another time if the render has asked for any.
func Twice(render Render) {
	if r, err := executeWithStandIns(render, setting{now: time.Now(), standIn: call.drawStandIn}); err == nil && len(r.order) > 0 {
		_, _ = r.vary(render, r.order)
	}
}
