package views

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pooldeck/backend"
	"pooldeck/backend/ops"
)

// CreateForm makes a pool from a template. The root model reads the file.
type CreateForm struct {
	*Form
	file, resource *field
	params         []*field
	secrets        []*field
}

// NewCreateForm makes the form for a cluster.
func NewCreateForm(cluster backend.Ref, sources SourceList) *CreateForm {
	c := &CreateForm{
		file:     textField("Template", "", "The path of a JSON or YAML template."),
		resource: textField("Resource", "", "Needed only where the template has several pools."),
	}
	c.resource.input.Placeholder = "its only pool"
	targets := Targets{Clusters: []*backend.Cluster{{Ref: cluster}}, sources: sources}
	c.Form = newForm(targets.heading("New pool in"), "plan", c.file, c.resource)
	c.guarded = targets.guarded()
	c.check = func(*Env, *Page) (tea.Msg, error) {
		c.grow()
		template, err := c.template()
		secrets := map[string]string{}
		for _, secret := range c.secrets {
			secrets[secret.label] = secret.input.Value()
		}
		request := targets.Aim(ops.Request{Action: backend.Create, Template: template, TemplatePath: c.file.value()})
		return Propose{Targets: targets, Request: request, Secrets: secrets}, err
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

// Update implements [Dialog].
func (c *CreateForm) Update(msg tea.Msg) tea.Cmd {
	if failed, ok := msg.(Failed); ok {
		c.askSecrets(failed.Secrets)
	}
	return c.Form.Update(msg)
}

// askSecrets adds a hidden field for each parameter, and goes to the first that is new.
func (c *CreateForm) askSecrets(names []string) {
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
	template := backend.Template{Resource: c.resource.value(), Params: map[string]string{}}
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
