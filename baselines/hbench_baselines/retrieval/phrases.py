"""What things feel like. A language model wrote the phrases and labelled them, and took none from a task.

A kind of vibration has nine ratings from 1 to 9, and then its phrases. The first seven ratings are on the scales of
scales.py. The last two run from fading to building, and from over at once to lasting.
"""

import re

import numpy as np

_KINDS = re.findall(
    r"(\d{9}) (\D+)",
    """
251161331 a single light tap; one soft click; pressing a small button once; flicking a light switch; a mouse click; a
          drop of water lands on the skin; a soap bubble pops; a pin drops on the floor
251161231 tapping an icon on a touch screen; the shutter of a camera clicks; snapping a pen cap on; a needle pricks the
          finger; placing a stone on a game board; a short blip; a quick wink; a seat belt clicks shut
351142331 setting a cup down on the table; catching a small ball in one hand; a pat on the shoulder; closing a book; a
          cat lands softly on the floor; a cork pops out of a bottle; putting a golf ball gently into the hole; an apple
          falls from a tree
551161331 snapping the fingers; a single clap; a high five; a dry twig snaps; cracking an egg on the edge of a bowl; a
          stapler closes; a dart hits the board; a rubber band snaps against the wrist
751151421 hitting a baseball with a bat; a tennis racket strikes the ball; kicking a football hard; a golf club hits the
          ball off the tee; spiking a volleyball; a cue strikes a billiard ball; a badminton smash; heading the ball
          into the goal
851131421 one hard punch to the stomach; a slap in the face; slamming a door shut; a heavy box drops to the floor;
          banging a fist on the desk; a knockout blow; bumping the head against a wall; stubbing a toe on the furniture
852141522 a single pistol shot; a sniper takes one shot; the recoil of a shotgun; a balloon bursts; the crack of a whip;
          a tyre blows out; an axe splits a log with one blow; being hit by a bullet
953123713 a bomb explodes; a grenade goes off nearby; a cannon fires; a huge blast with a shock wave that dies away; a
          clap of thunder; a meteor hits the ground; a missile strikes its target; a landmine detonates
853242723 a car crashes into a wall; two vehicles collide; a tree falls to the ground; a heavy tackle in rugby; a
          bowling ball knocks down the pins; a wrecking ball hits a building; a wrestler is thrown on the mat; a dropped
          barbell hits the gym floor
663271722 a glass shatters on the floor; a window breaks; a plate is dropped and smashes; ice cracks under the foot;
          coins spill on the ground; a vase falls and breaks into pieces; crushing a can; a bone breaks with a crunch
555263213 a bell is struck and rings out; a gong fades away; plucking a guitar string; a tuning fork; a piano note dies
          away; a cymbal crash; two glasses clink; a bowstring twangs as the arrow flies
553243523 jumping into a pool with a splash; a stone is thrown into a lake; diving off a board; a water balloon bursts;
          landing on the ground after a jump; falling onto a soft bed; stepping into a puddle; tripping and falling down
553256442 swinging a sword through the air; a quick whoosh; throwing a ball; an arrow flies past; casting a fishing
          line; swiping a card; drawing a blade from its sheath; throwing a frisbee
651261431 a sudden fright; startled by a jump scare; a jolt of surprise; a static shock from a door knob; a bee sting;
          touching a hot pan and pulling away; a sharp stab of pain; a sneeze
352261451 a short notification; a text message arrives; a brief confirmation buzz; the payment was accepted; picking up
          a coin in a game; selecting an item in a menu; a sudden idea comes to mind; unlocking the phone
562451452 a double buzz that signals an error; a wrong answer; access denied; two knocks; knocking twice on the table; a
          double click; a quick cough; the car is locked with two beeps
562351552 reloading a pistol; cocking a shotgun; turning a key in a lock; opening a can of soda; changing gear with a
          clunk; a latch opens and closes; inserting a coin in a machine; opening an umbrella
433922259 a calm heartbeat; a slow, steady pulse; feeling the pulse of a sleeping baby; a resting heart beats lub-dub;
          the heart beats slowly and gently; a heartbeat
664922269 a pounding, racing heart; the heart thumps with fear; heart beating fast before an exam; my heart throbs on
          meeting someone I love; palpitations after a sprint; nervous before going on stage; a rush of adrenaline; the
          heartbeat of a frightened person
231971259 a clock ticks; a metronome; the second hand of a watch; a turn signal clicks; a countdown timer ticks; a
          pendulum clock; waiting as time passes slowly; a hospital monitor beeps
221761259 a tap drips into the sink; slow drops of water in a cave; an icicle melts drop by drop; coffee drips from a
          filter; an occasional faint tap; a slow blinking light; a low battery reminder; a sonar ping
442841459 walking at an easy pace; footsteps in a corridor; high heels on a hard floor; climbing the stairs; strolling
          along the street; someone walks on a wooden floor; hiking up a trail; pacing around the room
231652459 tiptoeing quietly; sneaking past a guard; a cat walks softly; creeping through a dark house; light, careful
          steps; a toddler's first steps; walking barefoot on a carpet; a small bird hops
445753759 walking on crunchy snow; footsteps on gravel; stepping on dry autumn leaves; walking on a sandy beach;
          trudging through mud; wading through shallow water; chewing crisps; eating a crunchy apple
664841459 running fast; jogging in the park; sprinting to the finish line; running on a treadmill; being chased down an
          alley; rushing up the stairs; a marathon runner's feet hit the road; a player runs across the field
823822459 the heavy footsteps of a giant; a dinosaur stomps closer; an elephant walks; a huge robot marches; a pile
          driver; a war drum beats slowly; a battering ram hits the gate; a monster approaches step by step
675841559 a galloping horse; riding a horse at a trot; soldiers march in step; a train clatters over the rails; a crowd
          stamps and claps in time; tap dancing; a conveyor belt clanks; a steam locomotive chugs
652841359 dribbling a basketball; bouncing a ball on the floor; skipping with a jump rope; juggling a football with the
          feet; hopping up and down; doing jumping jacks; a pogo stick; hitting a ball against a wall again and again
742741459 hammering a nail; chopping wood with an axe; a blacksmith strikes the anvil; mining rock with a pickaxe;
          pounding meat with a mallet; beating a carpet; digging with a shovel; a judge bangs the gavel
452761259 a table tennis rally; chopping vegetables on a board; cutting paper with scissors; clapping hands; patting
          someone on the back; tapping a foot; slicing a carrot; clicking a pen again and again
531651359 a tennis rally back and forth; playing badminton; passing a ball between players; playing catch; a game of
          squash; shooting arrows at a target one by one; practising golf swings; a volleyball match
662551355 knocking on a door; someone bangs on the door three times; a few sharp raps on the window; a dog barks; three
          quick pulses and a pause; a short burst of taps; a woodblock is struck several times; a hen pecks
754341459 a boxing match; a flurry of punches and kicks; hitting a punching bag; a fist fight; martial arts combat;
          fighting a boss in a video game; taking damage from repeated attacks; smashing things in a rage
754261559 swords clash in a duel; blocking blows with a shield; fencing; slashing monsters with a blade; metal strikes
          metal; pots and pans clatter; a battle with spears and armour; cutting fruit in mid-air with a sword
887851759 a machine gun fires; rapid automatic fire; a jackhammer breaks up the road; a burst from a submachine gun; a
          pneumatic hammer; a string of firecrackers; a rivet gun; a minigun spins and fires
744241659 a gunfight; shots are exchanged on a battlefield; firing a handgun several times; fireworks burst in the sky;
          artillery shells land all around; a first-person shooter game; a tank fires in a war; hunting with a rifle
372361459 typing on a keyboard; a typewriter; tapping out a message on a phone; drumming the fingers on a desk; mashing
          the buttons of a controller; Morse code; popping bubble wrap; knitting needles click
483861559 a woodpecker drums on a tree; a ratchet turns; winding up a toy; scrolling a notched wheel; a bicycle
          freewheel ticks; chattering teeth; shuffling a deck of cards; turning the dial of a safe
462671214 a dropped ball bounces and comes to rest; a marble bounces on a table; a coin spins and settles; skipping a
          stone on water; an echo that repeats and fades; dice are rolled; a spring wobbles and stops; footsteps fade
          into the distance
766832459 the bass beat at a club; playing the drums; a rock concert; dancing to loud music; a marching band; a hip hop
          beat from a subwoofer; a festival crowd jumps to the music; an energetic rhythm
456664359 a cheerful melody; playing the piano; strumming a guitar; a playful tune; singing a song; a xylophone; a
          ringtone with a melody; skipping along happily
755962259 an alarm clock rings; a phone vibrates with an incoming call; an urgent warning beeps; a fire alarm; a lorry
          reverses with beeps; a pager buzzes on and off; a timer goes off; an emergency alert
673962289 a bomb timer beeps faster and faster; a parking sensor as the wall gets close; a metal detector nears
          treasure; the heartbeat speeds up; footsteps come closer; the beat accelerates; a drum roll builds; time is
          running out
626853259 long buzzes with pauses between them; a foghorn; a busy tone; a car horn honks; a church bell tolls; a cow
          moos; a doorbell is held down again and again; a buzzer sounds on and off
216839159 slow, deep breathing; breathing in and out in meditation; a baby sleeps peacefully; doing yoga; a chest rises
          and falls; rocking a cradle; a hammock sways; a gentle pulse that swells and fades
418639459 ocean waves roll onto the shore; the tide comes in and goes out; a boat rocks on the swell; floating on the
          sea; ripples lap at the bank of a lake; the sound of the sea at night; a slow wave; drifting on a raft
728438759 big waves crash on the rocks; surfing a huge wave; a ship in a stormy sea; white-water rafting; gusts of a
          gale; a flag whips in a strong wind; a tsunami; a sail strains in a squall
525737659 someone snores; a pump works slowly; a sleeping dragon breathes; blowing up a balloon breath by breath;
          pumping air into a tyre; bellows fan a fire; lifting weights up and down; doing push-ups
556756559 panting hard; sobbing; laughing out loud; gasping for air; a dog pants; giggling; gulping down water; a
          coughing fit
536746559 rowing a boat; swimming with steady strokes; paddling a canoe; a swing goes back and forth; windscreen wipers;
          a large bird flaps its wings; ice skating with long strides; jumping on a trampoline
566855859 sawing wood; brushing teeth; scrubbing a pan; sanding a plank by hand; grating cheese; scratching an itch;
          rubbing out with an eraser; filing the nails
566763759 shaking a bottle; shaking maracas; whisking eggs; shaking a cocktail; a rattle; shaking a box of sweets;
          jingling keys; a wet dog shakes itself
225658359 stroking a cat's fur; petting a dog; a gentle caress; brushing hair; patting a child's head softly; painting
          with a soft brush; wiping a table with a cloth; waving goodbye
336555659 sweeping the floor with a broom; raking leaves; ironing a shirt; peeling a potato; stirring soup; kneading
          dough; washing the hands; turning the pages of a book
255373659 writing with a pencil; sketching on paper; chalk on a blackboard; a mouse scurries; an insect crawls on the
          arm; being tickled; whispering; rummaging in a bag
638969159 a siren rises and falls; an ambulance wails; a police car with its siren on; a wobbling, warbling tone; a
          throbbing headache; a pulsating force field; a spinning top wobbles; dizzy, with the room spinning
159758259 a very faint, steady hum; a quiet room; a computer fan whirs; a refrigerator hums; silence and stillness; the
          air conditioning in a library; barely there; a soft, constant background
158468259 a gentle breeze; soft wind on the skin; a feather brushes the cheek; touching silk; snow falls quietly; petals
          drift down; mist in the morning; floating on a cloud
258648259 a warm hug; holding hands; sinking into a warm bath; lying under a soft blanket; warm sunlight; cuddling a
          teddy bear; sipping hot tea; a tender kiss
389826659 a cat purrs; a car idles; a soft, low rumble; sitting in a moving bus; the cabin of a plane in flight; a lift
          moves between floors; a boat's motor putters; a distant generator
559865259 an electric toothbrush; an electric razor; a hair dryer; a steady, constant buzz; a microwave runs; an
          electric fan; a long unbroken tone; hair clippers
759855659 a vacuum cleaner; a blender; a lawn mower; a massage gun; a spinning washing machine; a coffee grinder; a loud
          factory machine; a massage chair kneads the back
858564759 an electric drill bores into a wall; a chainsaw cuts a tree; a dentist's drill; an angle grinder; a circular
          saw; a power sander; a leaf blower; a flamethrower
889822659 a helicopter's rotor; a tractor; a tank rolls forward; a heavy diesel truck; a motorcycle idles loudly; a
          propeller plane; a ship's engine room; a road roller
488972459 a sewing machine; a hummingbird's wings; a fast flutter; a printer works; shivering with cold; trembling
          hands; a rattlesnake; crickets chirp
358487259 a mosquito buzzes around the ear; a bee flies around; a fly; a small drone hovers; a thin, high whine; pins
          and needles; a tingling feeling; ringing in the ears
777282859 an electric shock; being hit by a taser; sparks crackle from a wire; radio static; a glitching robot; welding;
          lightning magic; a short circuit
659546659 driving on a motorway; riding a motorbike; riding the subway; a speedboat; a go-kart; flying a fighter jet; a
          spaceship cruises; riding in a train
768233859 driving on a bumpy dirt road; a mountain bike on a rocky trail; a suitcase rolls over cobblestones; turbulence
          on a plane; off-road driving; a shopping trolley rattles; a skateboard on rough asphalt; a wagon jolts along
959216859 an earthquake; the ground shakes violently; a volcano erupts; an avalanche; a building collapses; a landslide;
          a stampede; a rockfall in a mine
859337759 a hurricane; a tornado; a howling blizzard; a thunderstorm; a roaring waterfall; a sandstorm; skydiving with
          air rushing past; a raging fire
858346869 a roller coaster ride; a crowd roars in a stadium; thunderous applause; fans cheer for a goal; a racing car on
          the track; skiing downhill at speed; a wild party; a water slide
285272759 light rain; drizzle taps on the window; raindrops on a roof; a few drops fall on leaves; sprinkling sand; a
          sparkler fizzes; fizzy soda bubbles; twinkling, glittering stars
689365859 heavy rain; hail on a car; a shower sprays the body; a torrential downpour; water from a hose; food sizzles in
          a frying pan; pouring rice into a bowl; a pressure washer
375261859 a campfire crackles; popcorn pops; logs burn in a fireplace; crumpling paper; unwrapping a sweet; a Geiger
          counter; rustling a plastic bag; leaves rustle
478345659 water boils in a pot; a bubbling stream; a river flows; a hot tub; blowing through a straw into a drink; a
          fountain; a stomach gurgles; scuba diving under water
358556559 pouring water into a glass; a running tap; a spray can hisses; steam escapes; sliding on ice; a ball rolls
          across the floor; sand runs through the fingers; gliding through the air
558355959 dragging a heavy box over the floor; rubbing sandpaper; running a hand over rough bark; scraping ice off a
          windscreen; a rough stone wall; pushing a heavy stone door; nails on a blackboard; a rusty chain is pulled
258566359 sliding a finger over a smooth surface; touching polished marble; stroking velvet; spreading butter; a sleek,
          even texture; applying lotion; dipping a hand in still water; moving a slider
336336359 squeezing a soft sponge; poking jelly; playing with slime; pressing into clay; squishing a stress ball; a
          wobbling pudding; sinking into a sofa; chewing gum
475363859 birds chirp in a forest; people chat in a cafe; someone is talking; children play; a busy street; frogs croak;
          a puppy plays; a crowded market
574364853 tearing a sheet of paper; pulling a zip; ripping off tape; opening Velcro; striking a match; drawing a
          curtain; a drawer slides open; slicing through cloth
436356654 a door creaks open; an old floor groans; a sliding door opens; a robot arm moves; pulling a lever; twisting a
          jar open; a window is lowered; bending a branch
756337744 a lion roars; a monster growls; a dragon breathes fire; someone screams; a wolf howls; an elephant trumpets;
          shouting in anger; a ship's horn blasts
859528799 a rocket lifts off; a plane speeds down the runway and takes off; a car accelerates hard; an engine revs
          higher and higher; a train approaches; a turbine spins up; a storm draws near; warp drive engages
658469297 charging up an energy weapon; power builds gradually; a crescendo; a kettle comes to the boil; it starts weak
          and grows stronger; a progress bar fills; gathering magic for a spell; a rising tone
656356474 drawing a bow and letting go; charging an attack and then releasing it; stretching a rubber band until it
          breaks; winding up and throwing; a run-up and a leap; pressure builds and bursts; a slingshot is pulled back;
          pulling a fish out of the water
658446779 anger rises and boils over; growing anxiety; suspense builds in a horror film; mounting excitement; rising
          panic; anticipation before a big moment; stress keeps increasing; something is coming closer
457448415 it starts strong and fades away; an engine is switched off and winds down; a train slows to a stop; air leaks
          from a balloon; a vehicle disappears into the distance; the power drains; a toilet flushes; thunder rolls away
256439115 a sigh of relief; calming down; drifting off to sleep; the tension melts away; a candle goes out; losing
          consciousness; a yawn; game over as life ebbs away
657349555 a car passes by; a train rushes past the platform; a jet flies overhead; a gust of wind comes and goes; it
          swells to a peak and falls again; a fireball flies past; passing through a portal; one wave washes over
756354834 brakes screech; a car skids and drifts; an engine cranks and starts; a plane touches down; sliding into base;
          a parachute opens with a jerk; tumbling down the stairs; a tower of blocks topples
463673354 a laser gun fires; casting a magic spell; a level-up jingle; collecting a power-up; a character jumps in a
          platform game; a treasure chest opens; a victory fanfare; a magic wand sparkles
558556259 a lightsaber hums; a healing aura; a laser beam; an energy shield; a magnetic field; a ghostly presence;
          levitating; a mysterious glowing orb
227748259 calm and peaceful; relaxed and at ease; soothed and comforted; content; safe and cosy; serene; grateful and
          warm inside; gentle and tender
215537239 sad and lonely; grief; depressed and empty; disappointed; missing someone; gloomy and heavy-hearted; regret;
          crying quietly
226847249 bored; tired and sleepy; dull and monotonous; exhausted; indifferent; lazy; numb; nothing happens
565664359 happy and joyful; cheerful and playful; delighted by a gift; having fun; in a good mood; amused; proud of a
          success; lively and bouncy
776663569 excited and thrilled; full of energy; celebrating a win; ecstatic; pumped up; jumping for joy; exhilarated;
          motivated to move
364565359 butterflies in the stomach; shy and fluttering; falling in love; curious; hopeful; goosebumps; a first date;
          embarrassed and blushing
576553659 anxious and nervous; tense and uneasy; worried; restless; impatient; stressed by a deadline; on edge; jittery
777553659 terrified; panic; in danger; alarmed; an emergency; urgent, demanding attention; horror; fleeing for my life
867442859 furious; angry and aggressive; rage; a heated argument; violent; hatred; a tantrum; fed up and about to
          explode
667563759 annoyed and irritated; frustrated; uncomfortable; disgusted; agitated; a nagging disturbance; unpleasant and
          harsh; in pain
455154559 confused; puzzled and uncertain; hesitant; mixed feelings; lost; strange and unpredictable; distracted; drunk
          and staggering
155555359 a weak vibration; very faint; soft and subtle; low intensity; light and delicate; mild; quiet; hardly
          noticeable
955545559 a strong vibration; very intense; powerful and heavy; high intensity; loud; forceful; hard; overwhelming
559756259 continuous; constant, without a break; steady and unchanging; one long vibration; flat and even; it never
          stops
542751359 short pulses with gaps; separate taps; on and off; intermittent; staccato; it starts and stops
514744459 slow; a slow rhythm; long pauses; unhurried; a slow tempo; drawn out
586762559 fast; rapid pulses; a quick tempo; hurried; very frequent; quick bursts in succession
555953459 regular and rhythmic; a repeating pattern; evenly spaced beats; periodic; predictable; a consistent pulse
555153659 irregular; random and erratic; uneven; chaotic; sporadic; no pattern at all
553561559 sharp; abrupt; pointy and spiky; sudden jolts; crisp; jerky and choppy
437649259 smooth waves; gradually rising and falling; flowing; it fades in and out; undulating; rounded and mellow
677443959 rough; coarse and grainy; bumpy; gritty; rattling; jagged
557515559 deep; a low frequency; bass; a low rumble; a dull thud; booming
557595459 high-pitched; a high frequency; shrill; buzzy and tingly; piercing; squeaky
557557497 increasing; getting stronger; it ramps up; building toward the end; from soft to loud; escalating
556554415 decreasing; getting weaker; it dies down; fading out; from loud to soft; tapering off
551352441 very short; just once; a brief moment; a single burst; instantaneous; over at once
""",
)
_ROWS = [(" ".join(phrase.split()), kind) for kind, (_, listed) in enumerate(_KINDS) for phrase in listed.split(";")]

PHRASES = [phrase for phrase, _ in _ROWS]
KINDS = np.eye(len(_KINDS))[[kind for _, kind in _ROWS]]
"""Phrases x kinds: 1 for a phrase's own."""
RATINGS = KINDS @ [[(int(digit) - 5) / 4 for digit in ratings] for ratings, _ in _KINDS]
"""Phrases x ratings, from -1 to 1."""
