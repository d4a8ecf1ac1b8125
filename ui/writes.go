package ui

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"pooldeck/backend"
	"pooldeck/backend/ops"
	"pooldeck/backend/textfile"
	"pooldeck/internal/config"
	"pooldeck/keymap"
	"pooldeck/views"
)

const (
	// Planning reads every target, within its source's call budget.
	planLimit = 15 * time.Minute
	// A batch that took this long has probably lost its user's attention.
	ringAfter = 10 * time.Second
)

// propose makes a plan, in the plan dialog if that is what asks, or else in a new one.
func (m *model) propose(asked views.Propose) tea.Cmd {
	form, _ := m.dialog().(*views.CreateForm)
	dialog, again := m.dialog().(*views.Plan)
	if !again {
		dialog = views.NewPlan(m.world)
		m.open(dialog)
	}
	dialog.Ask(asked)
	open := m.dialogContext()
	return background(open, planLimit, func(ctx context.Context) news {
		plan, secrets, err := m.plan(ctx, asked)
		return func() tea.Cmd {
			if open.Err() != nil {
				return nil
			}
			if form != nil && err != nil {
				m.close(dialog)
				form.AskSecrets(secrets)
				form.Fail(err)
				return nil
			}
			if dialog.Show(plan, err); err != nil {
				return nil
			}
			if sizes := dialog.SizesForm(); sizes != nil {
				m.replace(dialog, sizes)
				return nil
			}
			return m.weigh(open, dialog, plan)
		}
	})
}

// plan also names the hidden parameters of a template that have no value.
func (m *model) plan(ctx context.Context, asked views.Propose) (plan *ops.Plan, missing []string, err error) {
	switch {
	case asked.WholeBatch:
		plan, err = m.options.Ops.PlanUndo(ctx, asked.Undo.Batch)
	case asked.Undo != nil:
		plan, err = m.options.Ops.PlanUndo(ctx, strconv.FormatInt(asked.Undo.ID, 10))
	case asked.Request.Action == backend.Create:
		return m.planTemplate(ctx, asked.Request)
	default:
		plan, err = m.options.Ops.Plan(ctx, asked.Request)
	}
	return plan, nil, err
}

func (m *model) planTemplate(ctx context.Context, request ops.Request) (plan *ops.Plan, missing []string, err error) {
	if request.TemplatePath, err = config.Expand(request.TemplatePath, ""); err != nil {
		return nil, nil, err
	}
	if request.Template.Body, err = textfile.Read(request.TemplatePath, backend.MaxTemplateBytes); err != nil {
		return nil, nil, fmt.Errorf("cannot read the template: %w", err)
	}
	typed := request.Template.Secret
	request.Template.Secret = func(name string) (string, error) {
		value, err := typed(name)
		if value = cmp.Or(value, os.Getenv("POOLDECK_PARAM_"+name)); value == "" {
			missing = append(missing, name)
		}
		return value, err
	}
	plan, err = m.options.Ops.Plan(ctx, request)
	return plan, missing, err
}

func (m *model) weigh(open context.Context, dialog *views.Plan, plan *ops.Plan) tea.Cmd {
	if plan == nil || !plan.Disrupts() {
		return nil
	}
	return background(open, readLimit, func(ctx context.Context) news {
		impacts := m.options.Ops.Impact(ctx, plan)
		return func() tea.Cmd {
			dialog.Weigh(plan, impacts)
			return nil
		}
	})
}

// apply starts a plan. Closing the dialog meanwhile stops it if there is still time, and a notice says which.
func (m *model) apply(intent views.Apply) tea.Cmd {
	dialog, open, screen := m.dialog().(*views.Plan), m.dialogContext(), m.screen()
	m.starting++
	return background(open, planLimit, func(ctx context.Context) news {
		batch, err := m.options.Ops.Start(ctx, intent.Plan, intent.Said)
		return func() tea.Cmd {
			m.starting--
			switch closed := open.Err() != nil; {
			case err != nil && closed:
				return m.say(views.Caution, "cancelled; nothing was sent")
			case err != nil:
				return m.weigh(open, dialog, dialog.Refuse(err))
			case closed:
				m.say(views.Caution, "too late to cancel: the change is under way")
			default:
				m.closeUpTo(dialog)
				screen.ClearMarks()
				m.notice = m.world.Report(batch.Operations(), intent.LeftOut())
			}
			m.operations.FollowNewest()
			return m.awaitEnd(batch, intent.LeftOut())
		}
	})
}

func (m *model) awaitEnd(batch *ops.Batch, leftOut string) tea.Cmd {
	began := m.world.Now
	return func() tea.Msg {
		batch.Wait(m.ctx)
		return news(func() tea.Cmd {
			m.forgetPane()
			report := m.world.Report(batch.Operations(), leftOut)
			said := m.say(report.Tone, report.Text)
			if m.options.Bell && m.world.Now.Sub(began) >= ringAfter {
				return tea.Batch(said, tea.Raw(string(rune(ansi.BEL))))
			}
			return said
		})
	}
}

func (m *model) awaitJournal(after time.Duration) tea.Cmd {
	return m.await(m.options.Ops.Changed(), after, func() news {
		operations, err := m.options.Ops.Operations()
		return func() tea.Cmd {
			m.world.SetJournal(operations, err)
			m.outdate(keymap.Operations)
			return m.awaitJournal(settleFor)
		}
	})
}

func (m *model) sending() int { return m.starting + m.options.Ops.Sending() }

// quit asks first while a write is being sent. Asking to quit again is a yes.
func (m *model) quit() tea.Cmd {
	if _, asked := m.dialog().(*views.QuitQuestion); asked || m.sending() == 0 {
		return tea.Quit
	}
	m.open(views.NewQuitQuestion(m.world, m.sending))
	return nil
}
