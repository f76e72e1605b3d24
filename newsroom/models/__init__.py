from newsroom.models import deletions, gallery, operations, sending, services, sources, witnesses
from newsroom.models.entries import Copy, Entry, Override, Status, Verdict, Verification
from newsroom.models.intake import Arrival, Upload, Video
from newsroom.models.people import Invite, Role, User
from newsroom.models.posts import Attachment, Post
from newsroom.models.publishers import Article, Illustration, Publisher, Subject
from newsroom.models.stories import Story
from newsroom.models.tokens import Token
from newsroom.models.trust import Basis, Caption, Clearance, Finding, Original, Permission, Proof
