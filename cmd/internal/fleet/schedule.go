package fleet

import (
	"context"
	"fmt"
	"time"

	"github.com/robfig/cron/v3"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"sync-agent/configs"
	"sync-agent/state/entry"
)

// Schedule hands the job's schedule to Temporal, in place of any that it had.
func (f *Fleet) Schedule(ctx context.Context, order Order, timing *configs.TimingSettings) error {
	spec, err := specOf(timing)
	if err != nil {
		return err
	}
	if _, err := f.unschedule(ctx, order.Job); err != nil {
		return err
	}
	// The schedule outlives edits of the config, so it takes the workers' as it is then.
	order.Settings = ""
	order.Scheduled = true
	_, err = f.temporal.ScheduleClient().Create(ctx, client.ScheduleOptions{
		ID:               scheduleID(order.Job),
		Spec:             spec,
		RemainingActions: int(timing.Executions),
		Overlap:          enums.SCHEDULE_OVERLAP_POLICY_SKIP,
		Action: &client.ScheduleWorkflowAction{
			ID:        scheduleID(order.Job),
			Workflow:  runScheduled,
			Args:      []any{order},
			TaskQueue: jobQueue(order.Job),
		},
	})
	if err != nil {
		return fmt.Errorf("set the schedule: %w", err)
	}
	f.printMessage(order.Job, "schedule", "the schedule is set; agent-fleet status tells of its runs")
	return nil
}

// Unschedule removes the job's schedule.
func (f *Fleet) Unschedule(ctx context.Context, job string) error {
	removed, err := f.unschedule(ctx, job)
	if removed {
		f.printMessage(job, "schedule", "the schedule is removed")
	}
	return err
}

func (f *Fleet) unschedule(ctx context.Context, job string) (removed bool, err error) {
	err = f.temporal.ScheduleClient().GetHandle(ctx, scheduleID(job)).Delete(ctx)
	if err != nil && !isNotFound(err) {
		return false, fmt.Errorf("remove the schedule: %w", err)
	}
	return err == nil, nil
}

// nextRun is zero if there is none.
func (f *Fleet) nextRun(ctx context.Context, job string) (time.Time, error) {
	described, err := f.temporal.ScheduleClient().GetHandle(ctx, scheduleID(job)).Describe(ctx)
	if err != nil && !isNotFound(err) {
		return time.Time{}, fmt.Errorf("ask Temporal about the schedule: %w", err)
	}
	if err != nil || len(described.Info.NextActionTimes) == 0 {
		return time.Time{}, nil
	}
	return described.Info.NextActionTimes[0], nil
}

// specOf goes by the parsed fields, since Temporal reads a cron line in a way of its own.
func specOf(timing *configs.TimingSettings) (client.ScheduleSpec, error) {
	fields := timing.Schedule.Fields()
	zone := timing.TimeZone.Location()
	if fields == nil {
		return client.ScheduleSpec{Intervals: []client.ScheduleIntervalSpec{{Every: timing.Schedule.Every}}}, nil
	}
	if zone == time.Local {
		return client.ScheduleSpec{}, entry.Refusal("a fleet's schedule cannot go by one machine's clock",
			"set timeZone, such as UTC or Asia/Shanghai")
	}
	calendar := func(days, weekdays uint64) client.ScheduleCalendarSpec {
		return client.ScheduleCalendarSpec{
			Second:     values(fields.Second, 0, 59),
			Minute:     values(fields.Minute, 0, 59),
			Hour:       values(fields.Hour, 0, 23),
			DayOfMonth: values(days, 1, 31),
			Month:      values(fields.Month, 1, 12),
			DayOfWeek:  values(weekdays, 0, 6),
		}
	}
	calendars := []client.ScheduleCalendarSpec{calendar(fields.Dom, fields.Dow)}
	if eitherDay(fields) {
		const every = ^uint64(0)
		calendars = []client.ScheduleCalendarSpec{calendar(fields.Dom, every), calendar(every, fields.Dow)}
	}
	return client.ScheduleSpec{Calendars: calendars, TimeZoneName: zone.String()}, nil
}

// eitherDay reports whether both days and weekdays are named, of which cron takes either and Temporal only both.
func eitherDay(fields *cron.SpecSchedule) bool {
	const star = 1 << 63 // the library's mark of a field written as *
	return (fields.Dom|fields.Dow)&star == 0
}

func values(bits uint64, least, most int) (ranges []client.ScheduleRange) {
	for value := least; value <= most; value++ {
		if bits>>value&1 == 1 {
			ranges = append(ranges, client.ScheduleRange{Start: value})
		}
	}
	return ranges
}
