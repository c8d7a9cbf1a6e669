package render

import "text/template/parse"

// The functions that a template is rewritten to call.
const (
	// printFunc ends every printing action, so that the guard sees what is printed.
	printFunc = "_print"
	// formatFunc stands for a time's Format, the one method that copies its
	// argument into its result. The guard can follow functions only.
	formatFunc = "_format"
)

// rewrite turns each {{ pipeline }} into {{ pipeline | _print }}, and each
// time.Format layout into _format time layout.
func rewrite(tree *parse.Tree, list *parse.ListNode) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.ActionNode:
			rewriteFormats(tree, node.Pipe)
			if len(node.Pipe.Decl) == 0 {
				call := parse.NewIdentifier(printFunc).SetTree(tree).SetPos(node.Pos)
				node.Pipe.Cmds = append(node.Pipe.Cmds, &parse.CommandNode{NodeType: parse.NodeCommand, Pos: node.Pos, Args: []parse.Node{call}})
			}
		case *parse.TemplateNode:
			if node.Pipe != nil {
				rewriteFormats(tree, node.Pipe)
			}
		default:
			if branch := branchOf(node); branch != nil {
				rewriteFormats(tree, branch.Pipe)
				rewrite(tree, branch.List)
				rewrite(tree, branch.ElseList)
			}
		}
	}
}

func branchOf(node parse.Node) *parse.BranchNode {
	switch node := node.(type) {
	case *parse.IfNode:
		return &node.BranchNode
	case *parse.RangeNode:
		return &node.BranchNode
	case *parse.WithNode:
		return &node.BranchNode
	}
	return nil
}

func rewriteFormats(tree *parse.Tree, node parse.Node) {
	switch node := node.(type) {
	case *parse.ChainNode:
		rewriteFormats(tree, node.Node)
	case *parse.PipeNode:
		for i, command := range node.Cmds {
			for _, arg := range command.Args {
				rewriteFormats(tree, arg)
			}
			// Without an argument, Format is the key of a map.
			if receiver := formatReceiver(command.Args[0]); receiver != nil && (i > 0 || len(command.Args) > 1) {
				call := parse.NewIdentifier(formatFunc).SetTree(tree).SetPos(command.Pos)
				command.Args = append([]parse.Node{call, receiver}, command.Args[1:]...)
			}
		}
	}
}

// formatReceiver returns x for x.Format, and nil for anything else.
func formatReceiver(node parse.Node) parse.Node {
	chain := &parse.ChainNode{NodeType: parse.NodeChain, Pos: node.Position()}
	switch node := node.(type) {
	case *parse.ChainNode:
		chain.Node, chain.Field = node.Node, node.Field
	case *parse.FieldNode:
		chain.Node, chain.Field = &parse.DotNode{NodeType: parse.NodeDot, Pos: node.Pos}, node.Ident
	case *parse.VariableNode:
		chain.Node, chain.Field = &parse.VariableNode{NodeType: parse.NodeVariable, Pos: node.Pos, Ident: node.Ident[:1]}, node.Ident[1:]
	}
	last := len(chain.Field) - 1
	switch {
	case last < 0 || chain.Field[last] != "Format":
		return nil
	case last == 0:
		return chain.Node
	}
	chain.Field = chain.Field[:last]
	return chain
}
