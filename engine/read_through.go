package engine

import "github.com/templet-io/templet/resolve"

// ReadThrough has the evaluation read its sources through another reader. The parameters must not be resolved yet.
func (e *Evaluation) ReadThrough(wrap func(resolve.Reader) resolve.Reader) {
	e.world = otherSources{World: e.world, wrap: wrap}
}

type otherSources struct {
	World
	wrap func(resolve.Reader) resolve.Reader
}

func (o otherSources) Sources() resolve.Reader { return o.wrap(o.World.Sources()) }

func (o otherSources) PlatformSources() resolve.Reader { return o.wrap(o.World.PlatformSources()) }
