use super::{Reader, write};
use crate::model::{JobHistory, JobId, Mebibytes, Time, TimeLimit, Used, Whose, Zone};

fn read(text: &str, most_jobs: usize) -> JobHistory {
    Reader::new("|", Zone::new(None, 3600), most_jobs)
        .read(text)
        .unwrap()
}

fn at(seconds: i64) -> Option<Time> {
    Some(Time::from_epoch(1_800_000_000 + seconds))
}

const MIXED: &str = "\
End|JobName|JobID|User|State|Eligible|Start|TimelimitRaw|AllocTRES|ReqTRES
1800000900|a|b||c|7_2|ann|COMPLETED|1800000000|1800000300|60|cpu=8,gres/gpu:a100=2,mem=1.50G,node=1|
2027-01-15T09:10:00|first|5|bob|REQUEUED|1800000000|1800000100|UNLIMITED|cpu=1|
1800000800|again|5|bob|TIMEOUT|1800000700|1800000700|Partition_Limit|cpu=1|
1800000050|gone|6_[1-9]|bob|CANCELLED by 0|1800000000|1800000050|5||cpu=4
1800000060|held|8|bob|CANCELLED by 0|Unknown|None|5||cpu=4
Unknown|runs|9+1|bob|RUNNING|1800000000|1800000010|5|cpu=2|
the rest of a name with a line break
";

#[test]
fn columns_come_in_any_order_and_a_name_may_hold_the_delimiter() {
    let history = read(MIXED, 100);
    let ids: Vec<String> = history.jobs.iter().map(|job| job.id.to_string()).collect();
    assert_eq!(ids, ["6", "5", "5", "7_2", "9+1"]);
    let [cancelled, requeued, rerun, task, running] = &history.jobs[..] else {
        unreachable!()
    };
    assert_eq!((cancelled.start, cancelled.cpus), (None, 4));
    assert_eq!(
        (requeued.end, requeued.time_limit),
        (at(600), Some(TimeLimit::Unlimited))
    );
    assert_eq!((rerun.ran_seconds(), rerun.time_limit), (Some(100), None));
    assert_eq!(*task.name, "a|b||c");
    assert_eq!(
        (task.gpus, task.memory, task.waited_seconds()),
        (2, Mebibytes(1536), Some(300))
    );
    assert_eq!(running.end, None);
}

#[test]
fn what_is_written_reads_back_the_same() {
    let mut history = read(MIXED, 100);
    history.coverage.whose = Whose::EveryonesByPrivilege;
    let used = Used {
        memory: Some(Mebibytes(70)),
        gpu_percent: Some(130),
        gpu_memory: None,
    };
    history.used.insert(JobId::parse("7_2").unwrap(), used);
    let mut text = Vec::new();
    write(&history, 100, &mut text).unwrap();
    assert_eq!(read(str::from_utf8(&text).unwrap(), 100), history);
}

#[test]
fn only_the_newest_jobs_are_kept_whatever_their_order() {
    let mut text = String::from("JobID|User|Start|End\n");
    for id in (0..100).map(|step| step * 37 % 100) {
        text += &format!("{id}|ann|1800000000|{}\n", 1_800_000_000 + id + 1);
    }
    let history = read(&text, 10);
    let ids: Vec<u32> = history.jobs.iter().map(|job| job.id.number).collect();
    assert_eq!(ids, (90..100).collect::<Vec<_>>());
    assert_eq!(Some(history.coverage.since), at(90));
}

#[test]
fn steps_that_overlap_add_up_and_those_in_a_row_do_not() {
    let text = "\
JobID|User|Start|End|MaxRSS|TRESUsageInTot
1|ann|1800000000|1800000100||
1.batch||1800000000|1800000100|1|cpu=00:00:01,mem=104857600
1.0||1800000010|1800000050|1|mem=1.50G,gres/gpuutil=80,gres/gpumem=2G
1.1||1800000050|1800000090|1|mem=1G,gres/gpuutil=95
2|ann|1800000000|1800000100||
2.batch||1800000000|1800000100|2048K|
3.batch||1800000000|1800000100|0|mem=0
3.0||1800000000|1800000100|0|mem=18446744073709551614
";
    let used = read(text, 10).used;
    let of = |id| used.get(&JobId::parse(id).unwrap()).copied();
    let expected = Used {
        memory: Some(Mebibytes(1636)),
        gpu_percent: Some(95),
        gpu_memory: Some(Mebibytes(2048)),
    };
    assert_eq!(of("1"), Some(expected));
    assert_eq!(of("2").unwrap().memory, Some(Mebibytes(2)));
    assert_eq!(of("3"), None);
}

#[test]
fn output_that_cannot_be_used_says_why() {
    for (text, cause) in [
        ("", "it is empty"),
        ("1|ann|1800000000|1800000001\n", "no column JobID"),
        ("JobID|User|Start\n", "no column End"),
        (
            "JobID|User|Start|End\n1|ann|08:30|09:00\n",
            "End=09:00 is not a time",
        ),
    ] {
        let error = Reader::new("|", Zone::default(), 10)
            .read(text)
            .unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
