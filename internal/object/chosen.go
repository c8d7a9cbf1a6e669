package object

import "fmt"

// NamespaceRefusal says why a tenant in the namespace home may not have the object. It
// is the same whether the object or its namespace exists or not, and whoever has them.
func (r Rendered) NamespaceRefusal(home string) error {
	return fmt.Errorf("namespace %q depends on %s, and a tenant may choose only its own namespace or one that its instance creates: "+
		"the Template's author can take the name from a parameter with enum or anyNamespace: true, or the platform can add %s to --trusted-namespaces",
		r.Namespace, r.NamespaceChosenBy, home)
}
