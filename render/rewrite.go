package render

import "text/template/parse"

// The functions that a template is rewritten to call.
const (
	// printFunc ends every printing action, so that the guard sees what is printed.
	printFunc = "_print"
	// formatFunc stands for a time's Format, the one method that copies its
	// argument into its result. The guard can follow functions only.
	formatFunc = "_format"
	// testFunc takes each value that if, with, and or or tests. They are built in, and would find any string true.
	testFunc = "_test"
	// rangeFunc takes what range goes over, which may be a number.
	rangeFunc = "_range"
)

// rewrite turns each {{ pipeline }} into {{ pipeline | _print }}, and puts
// the other functions where they belong.
func rewrite(tree *parse.Tree, list *parse.ListNode) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.ActionNode:
			rewriteCommands(tree, node.Pipe)
			if len(node.Pipe.Decl) == 0 {
				node.Pipe.Cmds = append(node.Pipe.Cmds, callOf(tree, printFunc, node.Pos))
			}
		case *parse.TemplateNode:
			if node.Pipe != nil {
				rewriteCommands(tree, node.Pipe)
			}
		default:
			if branch := branchOf(node); branch != nil {
				rewriteCommands(tree, branch.Pipe)
				rewriteCondition(tree, branch)
				rewrite(tree, branch.List)
				rewrite(tree, branch.ElseList)
			}
		}
	}
}

// rewriteCondition turns if pipeline into if _test (pipeline), so that an error still quotes the pipeline.
func rewriteCondition(tree *parse.Tree, branch *parse.BranchNode) {
	function := testFunc
	if branch.NodeType == parse.NodeRange {
		function = rangeFunc
	}
	branch.Pipe.Cmds = []*parse.CommandNode{callOf(tree, function, branch.Pos, pipeOf(branch.Pipe.Cmds...))}
}

func pipeOf(commands ...*parse.CommandNode) *parse.PipeNode {
	return &parse.PipeNode{NodeType: parse.NodePipe, Pos: commands[0].Pos, Cmds: commands}
}

func callOf(tree *parse.Tree, function string, at parse.Pos, args ...parse.Node) *parse.CommandNode {
	name := parse.NewIdentifier(function).SetTree(tree).SetPos(at)
	return &parse.CommandNode{NodeType: parse.NodeCommand, Pos: at, Args: append([]parse.Node{name}, args...)}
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

func rewriteCommands(tree *parse.Tree, node parse.Node) {
	switch node := node.(type) {
	case *parse.ChainNode:
		rewriteCommands(tree, node.Node)
	case *parse.PipeNode:
		for i, command := range node.Cmds {
			for _, arg := range command.Args {
				rewriteCommands(tree, arg)
			}
			rewriteOperands(tree, command, i > 0)
			// Without an argument, Format is the key of a map.
			if receiver := formatReceiver(command.Args[0]); receiver != nil && (i > 0 || len(command.Args) > 1) {
				command.Args = append(callOf(tree, formatFunc, command.Pos, receiver).Args, command.Args[1:]...)
			}
		}
	}
}

// rewriteOperands turns and a b into and (_test a) b. The last operand is returned, and not tested.
func rewriteOperands(tree *parse.Tree, command *parse.CommandNode, lastIsPiped bool) {
	if !spells(command.Args[0], "and") && !spells(command.Args[0], "or") {
		return
	}
	for i := 1; i < len(command.Args)-1 || lastIsPiped && i < len(command.Args); i++ {
		command.Args[i] = pipeOf(callOf(tree, testFunc, command.Args[i].Position(), command.Args[i]))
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
