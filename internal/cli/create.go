package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"pooldeck/backend"
	"pooldeck/backend/descriptor"
	"pooldeck/backend/ops"
	"pooldeck/backend/textfile"
)

func (p *program) createChange() change {
	var params []string
	return change{
		use: "create --cluster CLUSTER --template FILE", short: "Make " + anyOf(func(p descriptor.Provider) string { return p.Creates }),
		example: "  pooldeck create --cluster shop-cn --template pool.yaml --param Size=3",
		flags: func(command *cobra.Command, request *ops.Request) {
			command.ValidArgsFunction = cobra.NoFileCompletions
			p.addClusterFlag(command, &request.ClusterName, "the `CLUSTER` to make the pool in")
			flags := command.Flags()
			flags.StringVar(&request.TemplatePath, "template", "", "the template `FILE`, in JSON or YAML")
			flags.StringArrayVar(&params, "param", nil, "a parameter, as `K=V`; a NoEcho one can come from POOLDECK_PARAM_K or a prompt instead")
			flags.StringVar(&request.Template.Resource, "resource", "", "the `NAME` of the pool's resource, if the template has several")
		},
		rest: func(request *ops.Request, _ []string) (err error) {
			if request.ClusterName == "" || request.TemplatePath == "" {
				return errors.New("create needs both --cluster and --template")
			}
			request.Template.Params, err = ops.ParseParams(params)
			if err != nil {
				return err
			}
			request.Template.Secret = p.secretParam
			request.Template.Body, err = textfile.Read(request.TemplatePath, backend.MaxTemplateBytes)
			return err
		},
	}
}

func (p *program) secretParam(name string) (string, error) {
	value := os.Getenv("POOLDECK_PARAM_" + name)
	if value != "" || !isTerminal(p.stdin) {
		return value, nil
	}
	fmt.Fprintf(p.stderr, "%s (hidden): ", backend.Printable(name))
	typed, err := term.ReadPassword(int(p.stdin.Fd()))
	p.say("")
	return string(typed), err
}
