package views

import (
	"fmt"
	"slices"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/ops"
	"pooldeck/internal/term"
)

// CreateForm makes a pool from a template. The root model reads the file.
type CreateForm struct {
	*Form
	file, resource *field
	params         []*field
	secrets        []*field
}

// NewCreateForm makes the form for a cluster.
func NewCreateForm(w *World, cluster backend.Ref) *CreateForm {
	c := &CreateForm{
		file:     textField("Template", "", "The path of a JSON or YAML template."),
		resource: textField("Resource", "", "Needed only where the template has several pools."),
	}
	c.resource.input.Placeholder = "its only pool"
	targets := Targets{Clusters: []*backend.Cluster{{Ref: cluster}}}
	c.Form = newForm(heading{"New pool in", targets.line()}, "plan", c.file, c.resource)
	c.badge = w.badgesOf(targets)
	c.check = func(*term.Page) (Intent, error) {
		c.grow()
		template, err := c.template()
		return Propose{Targets: targets, Request: targets.Aim(ops.Request{Action: backend.Create, Template: template, TemplatePath: c.file.value()})}, err
	}
	c.grow()
	return c
}

// grow keeps an empty field for one more parameter.
func (c *CreateForm) grow() {
	if !slices.ContainsFunc(c.params, func(param *field) bool { return param.value() == "" }) {
		param := textField("Parameter", "", "Hidden parameters are asked for once the template is read.")
		param.input.Placeholder = "Name=value"
		c.params, c.fields = append(c.params, param), append(c.fields, param)
	}
}

// AskSecrets adds a hidden field for each parameter, and goes to the first that is new.
func (c *CreateForm) AskSecrets(names []string) {
	for _, name := range slices.Backward(names) {
		if !slices.ContainsFunc(c.secrets, func(secret *field) bool { return secret.label == name }) {
			secret := textField(name, "", "A hidden parameter. It reaches no plan, journal or log.")
			secret.input.Hidden = true
			c.secrets, c.fields = append(c.secrets, secret), slices.Insert(c.fields, 2, secret)
			c.focusOn(secret)
		}
	}
}

func (c *CreateForm) template() (backend.Template, error) {
	secrets := map[string]string{}
	for _, secret := range c.secrets {
		secrets[secret.label] = secret.input.Value()
	}
	template := backend.Template{
		Resource: c.resource.value(), Params: map[string]string{},
		Secret: func(name string) (string, error) { return secrets[name], nil },
	}
	for _, param := range c.params {
		name, value, hasValue := strings.Cut(param.value(), "=")
		name = strings.TrimSpace(name)
		switch _, twice := template.Params[name]; {
		case param.value() == "":
		case !hasValue || name == "":
			return template, unfinished("write each parameter as Name=value")
		case twice:
			return template, fmt.Errorf("the parameter %s is given twice; keep one", name)
		default:
			template.Params[name] = strings.TrimSpace(value)
		}
	}
	return template, c.file.required()
}
