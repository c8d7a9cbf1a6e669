package diff

import (
	"context"
	"sync"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/execute"
	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/cli/live"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render/charts"
	"github.com/templet-io/templet/render/pool"
)

// newSession sees the cluster as it is. The caller closes its pool.
func newSession(ctx context.Context, cluster *live.Cluster, options Options) (*session, error) {
	pruneLimit, err := options.PruneLimit()
	if err != nil {
		return nil, err
	}
	instanceKinds, err := cluster.InstanceKinds()
	if err != nil {
		return nil, err
	}
	return &session{
		ctx: ctx, cluster: live.NewCache(ctx, cluster), options: options, pruneLimit: pruneLimit, finder: &execute.Finder{Metadata: cluster.Metadata},
		pool: pool.New(1), charts: charts.NewMemo(options.Charts), capabilities: sync.OnceValues(cluster.Capabilities), instanceKinds: instanceKinds,
		offerings: map[string]*offering{}, kindRefusals: map[key]*KindRefusal{}, custom: overlay{}, refusals: map[object.ID][]admission.Refusal{},
		input: overlay{}, rendered: overlay{}, used: map[object.ID]bool{}, readers: map[string]listedReaders{},
		templates: map[key]*engine.Template{}, instances: map[key]*api.TemplateInstance{}, namespaces: map[string]map[string]string{},
		waiting: map[key]bool{}, results: map[key]*result{}, shapes: map[string]*example{}, inherited: map[string]bool{},
	}, nil
}
