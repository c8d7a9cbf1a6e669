package crdschema

import (
	"context"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"
)

// CheckRatcheted checks the values and the rules at an update. Like the API server, it excuses most faults in what has not changed.
func (s *Schema) CheckRatcheted(ctx context.Context, content, stored map[string]any) field.ErrorList {
	both := common.NewCorrelatedObject(content, stored, &model.Structural{Structural: s.Structural})
	if faults := validation.ValidateCustomResourceUpdate(nil, content, stored, s.openAPI, validation.WithRatcheting(both)); len(faults) > 0 {
		return faults
	}
	broken, _ := s.rules.Validate(ctx, nil, s.Structural, content, stored, celconfig.RuntimeCELCostBudget, cel.WithRatcheting(both))
	return broken
}
