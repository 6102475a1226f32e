"""The same reel again and again, for the checks that disturb a deployed server. Its EEG is simulated."""

from mindframes_ingest.formats.writers.muselsl import write_muselsl
from mindframes_ingest.simulator import simulate_recording
from mindframes_shared.media import demo_video


class Reels:
    def __init__(self, client, folder):
        self.client, self.folder = client, folder
        demo_video.write_demo_video(folder / "talk.mp4")
        write_muselsl(simulate_recording(demo_video.INTEREST), folder / "eeg.csv")

    def start(self):
        """Of a new upload, so that nothing is cached, and re-encoded, so that it takes a while."""
        viewing = self.client.create_viewing(self.client.upload_video(self.folder / "talk.mp4").id)
        self.client.upload_recording(viewing.id, self.folder / "eeg.csv")
        return self.client.start_reel(viewing.id, length="100%", reencode=True).id

    def midway(self):
        reel_id = self.start()
        work = next(work for work in self.client.follow(reel_id) if work.progress > 0)
        assert work.status != "done", "the reel was done before the fault, which would prove nothing"
        return reel_id

    def file_of(self, reel_id):
        self.client.download_reel(self.client.reel(reel_id).id, self.folder / "reel.mp4")
        return (self.folder / "reel.mp4").read_bytes()
